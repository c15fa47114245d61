"""A stand-in for CuPy's binding of the CUDA runtime; see standin_card.py."""
import standin_card as card

is_hip = False


class CUDARuntimeError(RuntimeError):
    def __init__(self, status):
        self.status = status
        super().__init__(f"CUDA error {status}")


def getDeviceCount():
    if card.init():
        raise CUDARuntimeError(card.init())
    return 1
