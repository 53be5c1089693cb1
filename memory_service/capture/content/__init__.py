"""Works out a record's kind from its content alone: structure first, then small linear models.

It reads the first 1,000 characters, and is trained on English, Chinese, Japanese, Korean, Spanish, Portuguese,
French, German, Italian and Russian. `structure` settles payloads, test output and the like, if that form opens the
text. `model` judges the words. If they leave a doubt and the default embedding model is loaded, `meaning` judges
the vector. `classify` then asks more of a verdict of noise than of any other, since hiding a real memory is the
costly mistake. The reason that it gives is built from fixed phrases, and never quotes the content.
"""

from memory_service.capture.content.classify import Guess, classify_content, noise_probability
from memory_service.capture.content.meaning import Meaning

__all__ = ["Guess", "Meaning", "classify_content", "noise_probability"]
