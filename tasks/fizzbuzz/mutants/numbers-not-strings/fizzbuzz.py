def fizzbuzz(n: int) -> list[str]:
    """Return the FizzBuzz words for the numbers from 1 to n."""
    if not isinstance(n, int) or isinstance(n, bool):
        raise TypeError("n must be an integer")
    if n < 0:
        raise ValueError("n must not be negative")
    return [_word(number) for number in range(1, n + 1)]


def _word(number):
    if number % 15 == 0:
        return "FizzBuzz"
    if number % 3 == 0:
        return "Fizz"
    if number % 5 == 0:
        return "Buzz"
    return number
