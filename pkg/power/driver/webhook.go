package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/wattpack/wattpack/pkg/apis"
)

// callWebhook names only the host in its errors, which end up on the Node: a plug's URL
// often holds a token.
func callWebhook(ctx context.Context, hook *apis.Webhook, secrets Secrets) error {
	request, err := webhookRequest(ctx, hook, secrets)
	if err != nil {
		return err
	}
	client, err := newClient(&hook.Endpoint, secrets)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("webhook at %s: %w", request.URL.Host, withoutURL(err))
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("webhook at %s answered %d %s", request.URL.Host, response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}

func withoutURL(err error) error {
	if withURL := (*url.Error)(nil); errors.As(err, &withURL) {
		return withURL.Err
	}
	return err
}

func webhookRequest(ctx context.Context, hook *apis.Webhook, secrets Secrets) (*http.Request, error) {
	password, passwordErr := secrets.text(hook.PasswordKey)
	authorization, authorizationErr := secrets.text(hook.AuthorizationKey)
	request, err := http.NewRequestWithContext(ctx, cmp.Or(hook.Method, http.MethodPost), hook.URL, strings.NewReader(hook.Body))
	if err := errors.Join(passwordErr, authorizationErr, withoutURL(err)); err != nil {
		return nil, err
	}
	for name, value := range hook.Headers {
		request.Header.Set(name, value)
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host) // net/http ignores the header
	if hook.Username != "" || password != "" {
		request.SetBasicAuth(hook.Username, password)
	}
	if authorization != "" {
		request.Header.Set("Authorization", authorization)
	}
	return request, nil
}
