"""The Kafka side: reading news, publishing events, and keeping a worker healthy."""
