package main

// sourcesConfig holds the keys that name other repositories and registries.
type sourcesConfig struct{}

// sourcesKnowledge holds their keys under knowledge.
type sourcesKnowledge struct{}

func (c *config) tidySources() error { return nil }

func (a *app) wireSources() error { return nil }
