// Package prompts holds what is said to a language model, as files that can be
// read and reviewed without the code around them.
package prompts

import _ "embed"

// Instructions is the system message of an investigation.
//
//go:embed instructions.md
var Instructions string

// ConcludeSchema is the JSON schema of the arguments of the tool that ends it.
//
//go:embed conclude.schema.json
var ConcludeSchema []byte
