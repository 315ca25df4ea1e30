package main

// dumpsConfig holds the keys that say which S3 buckets may be read.
type dumpsConfig struct{}

func (c *config) tidyDumps() error { return nil }
