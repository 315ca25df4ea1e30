// Package prompts holds what is said to a language model, as files that can be
// read and reviewed without the code around them.
package prompts

import _ "embed"

// Instructions is the system message.
//
//go:embed instructions.md
var Instructions string

// AnswerSchema is the JSON schema of the reply. Strict mode wants every property
// required and no others allowed, and some servers cannot follow a reference.
//
//go:embed answer.schema.json
var AnswerSchema []byte
