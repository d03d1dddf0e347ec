"""A folder for each task: its `Task`, pipeline, recipes and demo. Importing this registers them."""

from chew_hub.task import register_task
from chew_hub.tasks.chewing_side.task import ChewingSide
from chew_hub.tasks.chinese_cuisine.task import ChineseCuisine
from chew_hub.tasks.oco_chewing.task import OcoChewing
from chew_hub.tasks.speech_eating.task import SpeechEating

for task in (ChewingSide(), OcoChewing(), SpeechEating(), ChineseCuisine()):
    register_task(task)
