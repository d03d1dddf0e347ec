"""A second simulator, sharing no code with the package's: noise bursts over a noise floor."""

import numpy as np
from scipy.signal import butter, sosfilt

RATE = 8000


def plain_chewing(seed, plan, advantage_db=5.0, colour_only=False, band=(200, 2500), rate_hz=1.4):
    """Four microphone channels and the chew times. `plan` lists (side, seconds); side None is a rest.

    The nearer ear hears a chew `advantage_db` louder, or only brighter. Each ear's gain is drawn anew.
    """
    rng = np.random.default_rng(seed)
    x = rng.normal(0, 0.002, (4, round(sum(seconds for _, seconds in plan) * RATE)))
    band_pass = butter(2, band, "bandpass", fs=RATE, output="sos")
    dull = butter(1, 900, fs=RATE, output="sos")
    times, start = [], 0.0
    for side, seconds in plan:
        time = start + 0.2
        while side and time < start + seconds - 0.3:
            length = round(rng.uniform(0.15, 0.25) * RATE)
            burst = sosfilt(band_pass, rng.normal(0, rng.uniform(0.03, 0.06), length)) * np.hanning(length)
            far = burst * 10 ** (-advantage_db / 20)
            if colour_only:
                far = sosfilt(dull, burst)
                far *= burst.std() / far.std()
            ears = (burst, far) if side == "left" else (far, burst)
            at = round(time * RATE)
            x[:, at : at + length] += np.repeat(ears, 2, axis=0) * [[1], [0.25], [1], [0.25]]
            times.append(time + length / RATE / 2)
            time += rng.normal(1, 0.06) / rate_hz
        start += seconds
    gains = 10 ** (rng.uniform(-3, 3, 2).repeat(2) / 20)
    return (x * gains[:, None]).astype(np.float32), np.array(times)
