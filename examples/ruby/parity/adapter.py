import notes


def client(config):
    return notes.Client(**config)


handlers = {"copy": lambda client, input: client.create(title=client.get(input["id"]).title)}
