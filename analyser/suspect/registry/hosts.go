package registry

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
)

// Hosts are those that may be contacted, each as [ParseHost] returns it.
type Hosts []string

var hostPattern = regexp.MustCompile(`^(\*\.)?[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:\d{1,5})?$`)

// ParseHost tidies an entry of the configuration: a host with an optional
// port, or "*.quay.io" for every host under quay.io.
func ParseHost(entry string) (string, error) {
	host := strings.ToLower(strings.TrimSpace(entry))
	host = strings.TrimSuffix(strings.TrimPrefix(host, "https://"), "/")
	switch {
	case strings.HasPrefix(host, "http://"):
		return "", errors.New("give the host without http://; HTTPS is used, except on loopback")
	case strings.Contains(host, "/"):
		return "", errors.New("give only the host, without a path")
	case !hostPattern.MatchString(host):
		return "", errors.New("give one host, such as quay.io, *.quay.io or localhost:5000")
	}
	return canonical(host), nil
}

// canonical gives the spellings of one host the same form.
func canonical(host string) string {
	host = strings.TrimSuffix(strings.ToLower(host), ":443")
	if host == name.DefaultRegistry {
		return "docker.io"
	}
	return host
}

// allow reports whether host is listed.
func (h Hosts) allow(host string) bool {
	host = canonical(host)
	return slices.ContainsFunc(h, func(entry string) bool {
		domain, isWildcard := strings.CutPrefix(entry, "*")
		return host == entry || isWildcard && strings.HasSuffix(host, domain)
	})
}

// Host returns the registry of an image such as "quay.io/example/web:v1", or "" if that is no reference.
func Host(image string) string {
	ref, err := name.ParseReference(image)
	if err != nil {
		return ""
	}
	return canonical(ref.Context().RegistryStr())
}

// scheme returns the only scheme by which a host is contacted.
func scheme(host string) string {
	if bare, _, err := net.SplitHostPort(host); err == nil {
		host = bare
	}
	if host == "localhost" || net.ParseIP(host).IsLoopback() {
		return "http"
	}
	return "https"
}

// An UnlistedError reports a host that was not contacted, because the configuration does not list it.
type UnlistedError struct{ Host string }

func (e *UnlistedError) Error() string {
	return fmt.Sprintf("%s is not listed under registries", e.Host)
}
