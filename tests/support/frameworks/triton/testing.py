import standin_card as card


def do_bench(fn, warmup=25, rep=100, grad_to_none=None, quantiles=None, return_mode="mean"):
    fn()
    start, end = card.Event(), card.Event()
    start.record()
    fn()
    end.record()
    end.synchronize()
    return [start.ms_until(end)] * len(quantiles) if quantiles else start.ms_until(end)
