import pytest

from fizzbuzz import fizzbuzz


def words_for(*numbers):
    words = fizzbuzz(100)
    return [words[number - 1] for number in numbers]


def test_gives_one_word_for_each_number_up_to_and_including_n():
    assert fizzbuzz(5) == ["1", "2", "Fizz", "4", "Buzz"]


def test_says_fizz_for_multiples_of_three():
    assert words_for(3, 6, 9, 99) == ["Fizz"] * 4


def test_says_buzz_for_multiples_of_five():
    assert words_for(5, 10, 20, 95) == ["Buzz"] * 4


def test_says_fizzbuzz_for_multiples_of_both():
    assert words_for(15, 30, 45, 90) == ["FizzBuzz"] * 4


def test_gives_other_numbers_as_strings():
    assert words_for(1, 13, 52, 98) == ["1", "13", "52", "98"]


def test_gives_an_empty_list_for_zero():
    assert fizzbuzz(0) == []


def test_refuses_a_negative_number():
    with pytest.raises(ValueError, match="n must not be negative"):
        fizzbuzz(-1)


def test_refuses_values_that_are_not_integers():
    for value in (3.0, "3", None):
        with pytest.raises(TypeError, match="n must be an integer"):
            fizzbuzz(value)


def test_refuses_booleans():
    for value in (True, False):
        with pytest.raises(TypeError, match="n must be an integer"):
            fizzbuzz(value)
