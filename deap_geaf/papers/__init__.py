"""The two papers' experiments, and reports of them beside the published figures."""
