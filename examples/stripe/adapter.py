import stripe

stripe.enable_telemetry = False


def client(config):
    return stripe.StripeClient(
        config["api_key"],
        base_addresses={"api": config["base_url"]},
        max_network_retries=config.get("max_retries"),
    ).v1
