"""Run an exported model as an app would, with neither torch nor chew_hub.

chew-hub export oco-chewing --sampling-rate 50 --channels jaw --out glasses.onnx
python examples/run_onnx.py glasses.onnx
"""

import json
import sys

import numpy as np
import onnxruntime

session = onnxruntime.InferenceSession(sys.argv[1])
facts = json.loads(session.get_modelmeta().custom_metadata_map["chew_hub"])
(wanted,) = session.get_inputs()
rate, length = facts["inputs"][wanted.name]["sampling_rate"], wanted.shape[1]

# In place of a sensor: 20 s of rest, then 20 s of a jaw closing 1.5 times a second.
time = np.arange(round(40 * rate)) / rate
signal = (time > 20) * np.sin(1.5 * np.pi * time) ** 4 + np.random.default_rng(0).normal(0, 0.02, len(time))

for start in range(0, len(signal) - length + 1, round(10 * rate)):
    (logits,) = session.run(None, {wanted.name: signal[None, start : start + length].astype(np.float32)})
    label, score = facts["labels"][logits.argmax()], np.exp(logits.max())
    print(f"{start / rate + facts['context_s']:4.0f} s  {label:<8} {score:.2f}")
