// Package cloud gives package lake its drivers for s3://, gs:// and az://. Only a program imports it, so
// that no library links the clouds' SDKs.
package cloud

import (
	"net/url"
	"strconv"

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
