"""CLIP Zero Shot: a word is the text tower's embedding of its prompt.

It reads no label. From a lesson it takes the words, and for imagining and editing, where the
percepts lie and how far they spread.
"""

import numpy as np

from core import Context, Examples
from plugins.learners.clip_baselines import cosine
from plugins.learners.clip_baselines.text_baseline import TextBaseline


class ClipZeroShot(TextBaseline):
    def learn(self, lesson: Examples, context: Context) -> None:
        prompts = cosine.embed_words(lesson.words, self.settings.prompt, context)
        spread = np.linalg.norm(lesson.percepts - lesson.percepts.mean(axis=0), axis=1).mean()
        effects = spread * cosine.unit(prompts - prompts.mean(axis=0))
        self.keep(lesson, lesson.words, prompts, effects, context)
