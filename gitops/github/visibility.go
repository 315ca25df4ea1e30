package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"
)

// IsPublic reports whether anybody may read "owner/name". One that GitHub does not show is not public.
func IsPublic(ctx context.Context, apiURL, token, repository string) (bool, error) {
	c, err := newClient(apiURL, token)
	if err != nil {
		return false, err
	}
	owner, name, _ := strings.Cut(repository, "/")
	found, _, err := c.api.Repositories.Get(ctx, owner, name)
	if status(err) == http.StatusNotFound {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("asking GitHub whether %s is public: %w", repository, err)
	}
	return !found.GetPrivate(), nil
}
