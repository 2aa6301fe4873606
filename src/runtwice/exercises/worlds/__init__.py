"""Worlds that several exercises share, and the promises that go with them."""
