from datetime import date


def allocate(batches: list[dict], orders: list[dict], today: date) -> dict:
    """Allocate batches of stock to orders, first-expired, first-out."""
    raise NotImplementedError
