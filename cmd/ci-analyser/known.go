package main

// knownConfig holds the failures that have a ticket.
type knownConfig struct{}

func (c *config) tidyKnown() error { return nil }
