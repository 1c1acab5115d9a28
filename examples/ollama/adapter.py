import os

import ollama


def client(config):
    return getattr(ollama, os.environ["CLIENT"])(host=config["base_url"])
