// Package s3 downloads cluster dumps from Amazon S3, or a server that speaks its protocol.
//
// A log chooses the address, such as s3://log-collection-1/dump-17.tar.gz, so the
// configuration lists the buckets that may be read, each with its AWS profile. This is
// the only importer of the AWS SDK, and it never lets the SDK look for credentials or a
// region at the instance metadata address.
package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/ci-analyser/ci-analyser/internal/retry"
	"github.com/ci-analyser/ci-analyser/internal/unread"
)

const (
	// MaxSize is the largest object that is downloaded.
	MaxSize = 2 << 30
	// readTimeout bounds the download of one object, which may trickle without ever stalling.
	readTimeout = 5 * time.Minute
)

// The reasons for which an object cannot be read. They hold nothing that the server
// said, which can name an account, so they may be published.
var (
	ErrNotFound    = unread.ForGood(errors.New("it has expired, or was never uploaded"))
	ErrForbidden   = unread.ForGood(errors.New("access was denied; S3 also says that of an expired dump, to an account that may not list the bucket"))
	ErrCredentials = unread.ForGood(errors.New("there are no usable AWS credentials; 'ci-analyser doctor' says why"))
	ErrTooLarge    = unread.ForGood(errors.New("it is over 2 GiB"))
	ErrUnavailable = errors.New("S3 could not be reached, or answered with an error")
)

// A Rule allows some buckets to be read. It is an entry of the configuration's dumps.
type Rule struct {
	// Buckets are names, in which * stands for any text.
	Buckets []string `yaml:"buckets"`
	// Profile is an AWS profile. Without one, the keys in the environment are used.
	Profile string `yaml:"profile"`
}

func (r Rule) allows(bucket string) bool {
	return slices.ContainsFunc(r.Buckets, func(pattern string) bool {
		matches, _ := path.Match(pattern, bucket)
		return matches
	})
}

// A Client reads objects. It sets nothing up until one is asked for, and is safe for concurrent
// use. It waits only once for a server that does not answer, so make one for each run.
type Client struct {
	rules []Rule
	stall time.Duration
	// silent holds the error of each [server] that has not answered.
	silent sync.Map

	mu       sync.Mutex
	profiles map[string]*s3.Client
	regions  map[string]string // of the buckets that are not in their profile's region
}

// A server is what decides where a request goes: a profile may name an endpoint, and AWS has one in each region.
type server struct{ profile, region string }

// New returns a client for the buckets that rules allow.
func New(rules []Rule) *Client {
	return &Client{rules: rules, stall: retry.StallTimeout, profiles: map[string]*s3.Client{}, regions: map[string]string{}}
}

// objectAddress takes only a plain bucket name, since the SDK turns an ARN into a host.
var objectAddress = regexp.MustCompile(`^(?i:s3)://([a-z0-9][a-z0-9.-]{1,61}[a-z0-9])/(.*[^/])$`)

// IsAddress reports whether target starts with s3://.
func IsAddress(target string) bool { return strings.HasPrefix(strings.ToLower(target), "s3://") }

// parse splits an address. It refuses a key with a .. in its path, with which a
// server that takes the bucket from the path could be led to another bucket.
func parse(address string) (bucket, key string, err error) {
	match := objectAddress.FindStringSubmatch(address)
	if match == nil || slices.Contains(strings.Split(match[2], "/"), "..") {
		return "", "", unread.ForGood(errors.New("expected the address of one file, such as s3://BUCKET/dump.tar.gz"))
	}
	return match[1], match[2], nil
}

// Allows reports whether a rule lists the bucket of an address.
func (c *Client) Allows(address string) bool {
	bucket, _, err := parse(address)
	return err == nil && len(c.profilesFor(bucket)) > 0
}

// profilesFor returns the profile of each rule that lists a bucket.
func (c *Client) profilesFor(bucket string) []string {
	var profiles []string
	for _, rule := range c.rules {
		if rule.allows(bucket) && !slices.Contains(profiles, rule.Profile) {
			profiles = append(profiles, rule.Profile)
		}
	}
	return profiles
}

// Read passes an object's bytes to read, afresh if the download breaks off.
//
// It tries each profile that lists the bucket until one is let in, since a team's accounts
// often name their buckets alike. A bucket that no rule lists is read with the keys in the
// environment, so check [Client.Allows] first unless the user gave the address.
func (c *Client) Read(ctx context.Context, address string, read func(io.Reader) error) error {
	bucket, key, err := parse(address)
	if err != nil {
		return err
	}
	profiles := c.profilesFor(bucket)
	if len(profiles) == 0 {
		profiles = []string{""}
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	open := func() (body io.ReadCloser, err error) {
		for _, profile := range profiles {
			body, err = c.open(ctx, profile, bucket, key)
			if !errors.Is(err, ErrForbidden) && !errors.Is(err, ErrCredentials) {
				break
			}
		}
		return body, err
	}
	return retry.Download(ctx, open, read)
}

func (c *Client) open(ctx context.Context, profile, bucket, key string) (io.ReadCloser, error) {
	var object *s3.GetObjectOutput
	err := c.call(ctx, profile, bucket, func(client *s3.Client, inRegion func(*s3.Options)) (err error) {
		object, err = client.GetObject(ctx, &s3.GetObjectInput{Bucket: &bucket, Key: &key}, inRegion)
		return err
	})
	if err != nil {
		return nil, err
	}
	if aws.ToInt64(object.ContentLength) > MaxSize {
		_ = object.Body.Close() // nothing was read
		return nil, ErrTooLarge
	}
	return object.Body, nil
}

// CheckBucket reports whether a profile may list a bucket. It reads no object.
func (c *Client) CheckBucket(ctx context.Context, profile, bucket string) error {
	return c.call(ctx, profile, bucket, func(client *s3.Client, inRegion func(*s3.Options)) error {
		_, err := client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &bucket}, inRegion)
		return err
	})
}

// CheckObject reports whether an object can be read, without downloading it.
func (c *Client) CheckObject(ctx context.Context, address string) error {
	return c.Read(ctx, address, func(io.Reader) error { return nil })
}

// regionName keeps a server's answer from putting anything but a region into a host name.
var regionName = regexp.MustCompile(`^[a-z]{2}(?:-[a-z]+)+-\d+$`)

// call makes a request to a bucket, and makes it again if S3 answers that the bucket is in another region.
func (c *Client) call(ctx context.Context, profile, bucket string, request func(*s3.Client, func(*s3.Options)) error) error {
	client, err := c.connect(ctx, profile)
	if err != nil {
		return err
	}
	c.mu.Lock()
	region, known := c.regions[bucket]
	c.mu.Unlock()
	if !known {
		region = client.Options().Region
	}
	send := func() error {
		if earlier, isSilent := c.silent.Load(server{profile, region}); isSilent {
			return earlier.(error)
		}
		err := request(client, func(options *s3.Options) { options.Region = region })
		if retry.IsStall(err) {
			c.silent.Store(server{profile, region}, err)
		}
		return err
	}
	err = send()
	if refusal, ok := errors.AsType[*awshttp.ResponseError](err); ok && refusal.Response.Response != nil {
		actual := refusal.Response.Header.Get("X-Amz-Bucket-Region")
		if actual != region && regionName.MatchString(actual) {
			region = actual
			c.mu.Lock()
			c.regions[bucket] = region
			c.mu.Unlock()
			err = send()
		}
	}
	return translate(err)
}

// translate puts one of this package's errors before the SDK's.
func translate(err error) error {
	if err == nil {
		return nil
	}
	reason := ErrUnavailable
	if refusal, ok := errors.AsType[*awshttp.ResponseError](err); ok && refusal.Response.Response != nil {
		switch refusal.HTTPStatusCode() {
		case http.StatusNotFound:
			reason = ErrNotFound
		// S3 answers 400 to a session token that has expired.
		case http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden:
			reason = ErrForbidden
		}
	}
	return fmt.Errorf("%w (%w)", reason, err)
}

// Reason returns the words of whichever of this package's errors err is, which may be published.
func Reason(err error) (string, bool) {
	for _, known := range []error{ErrNotFound, ErrForbidden, ErrCredentials, ErrTooLarge, ErrUnavailable} {
		if errors.Is(err, known) {
			return known.Error(), true
		}
	}
	return "", false
}
