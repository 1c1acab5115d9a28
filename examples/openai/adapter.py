import os

import openai


def client(config):
    return getattr(openai, os.environ["CLIENT"])(**config)
