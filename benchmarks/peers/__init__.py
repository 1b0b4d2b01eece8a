"""Workers as a capable user would write them: batches of 1,000, flush, then commit.

Each runs as `python -m benchmarks.peers.NAME MODEL BROKERS GROUP REQUESTS RESULTS`.
"""

BATCH = 1000
