"""Model servers: where a model is, how to talk to it, what its errors mean, and what it costs."""
