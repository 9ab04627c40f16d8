def fizzbuzz(n: int) -> list[str]:
    """Return the FizzBuzz words for the numbers from 1 to n."""
    raise NotImplementedError
