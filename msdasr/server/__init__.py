"""``msdasr serve``: the page, its HTTP API, and the Wyoming port."""
