"""The points of the plots that Triton's perf_report makes."""
from __future__ import annotations

import functools
from typing import Any, Callable

from .imports import ImportWatcher
from .names import Params, params_of, text_of, tidy

# It takes the plot's name, the point's parameters, and the function that gives the point's value.
PointRunner = Callable[[str, Params, Callable[[], Any]], Any]


def telling_args(mark: Any, plot: Any) -> set[str]:
    """Those of a plot's fixed arguments that tell it from others of its name."""
    plots = mark.benchmarks if isinstance(mark.benchmarks, (list, tuple)) else []
    twins = [other for other in plots if other.plot_name == plot.plot_name]
    return {
        name
        for name, value in plot.args.items()
        if any(text_of(other.args.get(name)) != text_of(value) for other in twins)
    }


def params_of_point(mark: Any, plot: Any, given: dict[str, Any]) -> Params:
    left_out, params = set(plot.args) - telling_args(mark, plot), {}
    for name, value in given.items():
        found = {} if name in left_out else params_of(name, value, is_case=True)
        if name == plot.line_arg and not found:
            lines = zip(plot.line_vals, plot.line_names)
            found = {name: tidy(str(shown)) for line, shown in lines if line is value}
        params.update(found)
    return params


def watch_points(run_point: PointRunner) -> None:
    def watch(testing: Any) -> None:
        if not hasattr(testing, "Mark"):
            return
        run_plot = testing.Mark._run

        @functools.wraps(run_plot)
        def watched(mark: Any, plot: Any, /, *args: Any, **kwargs: Any) -> Any:
            function = mark.fn
            title = tidy(plot.plot_name or getattr(function, "__name__", "perf_report"))

            def point(**given: Any) -> Any:
                params = params_of_point(mark, plot, given)
                return run_point(title, params, lambda: function(**given))

            mark.fn = point
            try:
                return run_plot(mark, plot, *args, **kwargs)
            finally:
                mark.fn = function

        testing.Mark._run = watched

    ImportWatcher("triton.testing", watch).start()
