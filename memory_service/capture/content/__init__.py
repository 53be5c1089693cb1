"""Works out a record's kind from its content alone: structure first, then a small linear model."""

from memory_service.capture.content.classify import Guess, classify_content, noise_probability

__all__ = ["Guess", "classify_content", "noise_probability"]
