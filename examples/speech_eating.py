"""Words, chews and swallows in a sound file: python examples/speech_eating.py [dinner.wav]"""

import sys

import numpy as np

import chew_hub
from chew_hub.simulation import simulate_table

pipe = chew_hub.pipeline("speech-eating")
if sys.argv[1:]:
    result = pipe(sys.argv[1])
    print(result["text"])
else:  # A synthetic meal has no words to transcribe.
    result = pipe(simulate_table(np.random.default_rng(0), 30), transcribe=False)

for event in result["events"][:20]:
    print(f"{event['start']:6.2f} s  {event.get('text', event['label'])}")
print(result["summary"])
