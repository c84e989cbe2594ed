"""What a language can do beyond parsing and checking, one abstract class to a module."""
