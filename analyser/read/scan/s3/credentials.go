package s3

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/ci-analyser/ci-analyser/internal/retry"
)

// defaultRegion is where a request goes first if no region is set. S3 then names the bucket's own.
const defaultRegion = "us-east-1"

// CheckCredentials reports whether a profile, or the environment for "", gives credentials.
func (c *Client) CheckCredentials(ctx context.Context, profile string) error {
	_, err := c.connect(ctx, profile)
	return err
}

// connect returns the SDK's client for a profile, once that has given credentials.
func (c *Client) connect(ctx context.Context, profile string) (*s3.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if client, ok := c.profiles[profile]; ok {
		return client, nil
	}
	settings, err := loadSettings(ctx, profile)
	if isOutage(err) {
		return nil, fmt.Errorf("%w (%w)", ErrUnavailable, err)
	} else if err != nil {
		return nil, credentialsError{err}
	}
	transport := http.DefaultTransport.(*http.Transport)
	if configured, ok := settings.HTTPClient.(*awshttp.BuildableClient); ok {
		transport = configured.GetTransport() // it trusts AWS_CA_BUNDLE
	}
	client := s3.NewFromConfig(settings, func(options *s3.Options) {
		// A server at another address seldom has a host name for each bucket.
		options.UsePathStyle = options.BaseEndpoint != nil
		options.DisableLogOutputChecksumValidationSkipped = true
		options.HTTPClient = &http.Client{
			Transport:     retry.Downloads(transport, c.stall),
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}
	})
	c.profiles[profile] = client
	return client, nil
}

// loadSettings reads the SDK's usual variables and files, and retrieves the credentials.
func loadSettings(ctx context.Context, profile string) (aws.Config, error) {
	noMetadata := imds.New(imds.Options{ClientEnableState: imds.ClientDisabled})
	options := []func(*config.LoadOptions) error{
		config.WithSharedConfigProfile(profile),
		config.WithDefaultRegion(defaultRegion),
		config.WithEC2IMDSClientEnableState(imds.ClientDisabled),
		config.WithEC2RoleCredentialOptions(func(options *ec2rolecreds.Options) { options.Client = noMetadata }),
		// The mode "auto", which a profile or a variable can ask for, asks the metadata address for the region.
		config.WithDefaultsMode(aws.DefaultsModeStandard),
	}
	// A key from a Kubernetes Secret often ends in a line feed, which the SDK would sign with.
	if id := variable("AWS_ACCESS_KEY_ID"); profile == "" && id != "" {
		keys := credentials.NewStaticCredentialsProvider(id, variable("AWS_SECRET_ACCESS_KEY"), variable("AWS_SESSION_TOKEN"))
		options = append(options, config.WithCredentialsProvider(keys))
	}
	settings, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return settings, err
	}
	// The SDK's search for credentials ends at the instance's role, so it found no others.
	if aws.IsCredentialsProvider(settings.Credentials, (*ec2rolecreds.Provider)(nil)) {
		if profile != "" {
			return settings, fmt.Errorf("the profile %s has no credentials", profile)
		}
		return settings, errors.New("AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY are not set")
	}
	_, err = settings.Credentials.Retrieve(ctx)
	return settings, err
}

// isOutage reports whether a service that gives credentials, such as STS, failed or could not be reached.
func isOutage(err error) bool {
	refusal, asked := errors.AsType[*awshttp.ResponseError](err)
	if !asked {
		return errors.Is(err, context.DeadlineExceeded)
	}
	answered := refusal.Response.Response != nil && refusal.HTTPStatusCode() != 0
	return !answered || retry.IsTemporary(refusal.HTTPStatusCode())
}

func variable(name string) string { return strings.Trim(os.Getenv(name), "\uFEFF \t\r\n") }

// Secrets returns the AWS secrets in the environment, to be masked wherever they appear.
func Secrets() []string {
	return []string{variable("AWS_SECRET_ACCESS_KEY"), variable("AWS_SESSION_TOKEN")}
}

// A credentialsError is [ErrCredentials], with the cause as its message.
type credentialsError struct{ cause error }

func (e credentialsError) Error() string { return "no usable AWS credentials: " + e.cause.Error() }

func (e credentialsError) Unwrap() []error { return []error{ErrCredentials, e.cause} }
