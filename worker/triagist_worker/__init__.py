"""The service: requests in from Kafka, results out."""
