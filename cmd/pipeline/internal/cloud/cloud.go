// Package cloud gives package lake its drivers for s3://, gs:// and az://. Only a program imports it, so
// that no library links the clouds' SDKs.
package cloud

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"

	"cloud.google.com/go/storage"
	"gocloud.dev/blob"
	"gocloud.dev/blob/gcsblob"
	"gocloud.dev/gcp"
	"google.golang.org/api/option"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lake"
)

func init() {
	lake.Drivers["s3"] = lake.Driver{
		Settings: []string{"endpoint", "region", "profile", "path_style", "anonymous"},
		Open:     openS3, IfUnchanged: ifUnchangedS3, Denied: denied,
	}
	lake.Drivers["gs"] = lake.Driver{
		Settings: []string{"endpoint", "anonymous"},
		Open:     openGoogle, IfUnchanged: ifUnchangedGoogle, Denied: denied,
	}
	lake.Drivers["az"] = lake.Driver{
		Settings: []string{"storage_account", "domain"},
		Open:     openAzure, IfUnchanged: ifUnchangedAzure, Denied: denied,
	}
}

func boolean(settings url.Values, name string, unset bool) (bool, error) {
	if !settings.Has(name) {
		return unset, nil
	}
	value, err := strconv.ParseBool(settings.Get(name))
	if err != nil {
		return false, fault.Input("the setting %s must be true or false", name)
	}
	return value, nil
}

// openGoogle finds the credentials itself, because gcsblob's URL opener prints its failures to stdout and goes on.
func openGoogle(ctx context.Context, bucket string, settings url.Values) (*blob.Bucket, error) {
	anonymous, err := boolean(settings, "anonymous", os.Getenv("STORAGE_EMULATOR_HOST") != "")
	if err != nil {
		return nil, err
	}
	client := gcp.NewAnonymousHTTPClient(gcp.DefaultTransport())
	if !anonymous {
		credentials, err := gcp.DefaultCredentials(ctx)
		if err != nil {
			return nil, fmt.Errorf("%w; for a public bucket, set anonymous to true in the URL", err)
		}
		if client, err = gcp.NewHTTPClient(gcp.DefaultTransport(), gcp.CredentialsTokenSource(credentials)); err != nil {
			return nil, err
		}
	}
	var options gcsblob.Options
	if settings.Has("endpoint") {
		options.ClientOptions = append(options.ClientOptions, option.WithEndpoint(strings.TrimSuffix(settings.Get("endpoint"), "/")+"/storage/v1/"))
	}
	return gcsblob.OpenBucket(ctx, client, bucket, &options)
}

func ifUnchangedGoogle(seen *blob.Attributes, write func(any) bool) bool {
	var attributes storage.ObjectAttrs
	var object **storage.ObjectHandle
	if !seen.As(&attributes) || !write(&object) {
		return false
	}
	*object = (*object).If(storage.Conditions{GenerationMatch: attributes.Generation})
	return true
}
