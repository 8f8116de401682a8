import signal

import pytest

from symbolic_ibf.core.deadline import TimeLimitError, deadline

pytestmark = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="the system has no interval timers")


@pytest.mark.parametrize("outer", [None, 1000])
def test_a_limit_interrupts_one_operation_on_huge_integers(outer):
    exponent, powers = 10**8, []
    with pytest.raises(TimeLimitError), deadline(outer), deadline(0.05):
        powers.append(3**exponent)
    assert not powers
    assert signal.getitimer(signal.ITIMER_VIRTUAL) == (0, 0)


def test_a_limit_leaves_the_callers_signal_handler_alone():
    before = signal.signal(signal.SIGVTALRM, print)
    try:
        with deadline(1000):
            assert signal.getsignal(signal.SIGVTALRM) is print
    finally:
        assert signal.signal(signal.SIGVTALRM, before) is print
