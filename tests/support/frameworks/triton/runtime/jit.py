import hashlib
import inspect

import standin_card as card


class JITFunction:
    def __init__(self, fn):
        self.raw_src, self.starting_line_number = inspect.getsourcelines(fn)
        self.__name__, self.__module__, self.hash = fn.__name__, fn.__module__, None

    @property
    def cache_key(self):
        if self.hash is None:
            text = f"{self.raw_src}{self.starting_line_number}"
            self.hash = hashlib.sha256(text.encode()).hexdigest()
        return self.hash

    def run(self, *args):
        card.launch(args[-1])
