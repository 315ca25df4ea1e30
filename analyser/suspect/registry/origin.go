package registry

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// An Origin is where an image says that it was built from. Either field may be
// empty, and both may have been inherited from the base image.
type Origin struct {
	Source   string // a repository's address
	Revision string // usually a commit
}

// originKeys are the annotations and labels that builders set. ci-operator's come
// first, because it leaves the OCI labels of the base image in place.
var originKeys = []struct{ source, revision string }{
	{"io.openshift.build.source-location", "io.openshift.build.commit.id"},
	{"org.opencontainers.image.source", "org.opencontainers.image.revision"},
	{"vcs-url", "vcs-ref"},
}

// Origins returns what an image's annotations and then its labels say about its origin. It reads no layer.
func (c *Client) Origins(ctx context.Context, image string) ([]Origin, error) {
	return c.origins.Get(image, func() ([]Origin, error) { return c.askOrigins(ctx, image) })
}

func (c *Client) askOrigins(ctx context.Context, image string) ([]Origin, error) {
	var origins []Origin
	err := c.ask(ctx, image, func(ctx context.Context, ref name.Reference) error {
		metadata, err := c.metadata(ctx, ref)
		origins = originsIn(metadata)
		return err
	})
	// Labels are often served by another host than annotations, and may be all that was missed.
	if slices.ContainsFunc(origins, func(o Origin) bool { return o.Revision != "" }) {
		return origins, nil
	}
	return origins, err
}

// metadata returns the annotations of an image's index, those of its manifest
// and its labels. With an error, it returns those that it had read until then.
func (c *Client) metadata(ctx context.Context, ref name.Reference) ([]map[string]string, error) {
	options := []remote.Option{remote.WithContext(ctx), remote.WithTransport(guard{c})}
	descriptor, err := remote.Get(ref, options...)
	if err != nil {
		return nil, err
	}
	metadata := []map[string]string{descriptor.Annotations}
	if descriptor.MediaType.IsIndex() {
		digest, err := firstPlatform(descriptor.Manifest)
		if err != nil {
			return metadata, err
		}
		descriptor, err = remote.Get(ref.Context().Digest(digest.String()), options...)
		if err != nil {
			return metadata, err
		}
		metadata = append(metadata, descriptor.Annotations)
	}
	image, err := descriptor.Image()
	if err != nil {
		return metadata, err
	}
	config, err := image.ConfigFile()
	if err != nil {
		return metadata, err
	}
	return append(metadata, config.Config.Labels), nil
}

// firstPlatform returns the first image in an index. Any will do, since all are built from one commit.
func firstPlatform(rawIndex []byte) (v1.Hash, error) {
	var index v1.IndexManifest
	if err := json.Unmarshal(rawIndex, &index); err != nil {
		return v1.Hash{}, err
	}
	for _, manifest := range index.Manifests {
		isAttestation := manifest.Platform != nil && manifest.Platform.OS == "unknown"
		if manifest.MediaType.IsImage() && !isAttestation {
			return manifest.Digest, nil
		}
	}
	return v1.Hash{}, errors.New("the index lists no image")
}

// originsIn returns each origin that the metadata states, once.
func originsIn(metadata []map[string]string) []Origin {
	var origins []Origin
	for _, values := range metadata {
		for _, keys := range originKeys {
			origin := Origin{strings.TrimSpace(values[keys.source]), strings.TrimSpace(values[keys.revision])}
			if origin != (Origin{}) && !slices.Contains(origins, origin) {
				origins = append(origins, origin)
			}
		}
	}
	return origins
}
