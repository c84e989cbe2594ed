"""Concrete trees and what can be read from them without a checker."""
