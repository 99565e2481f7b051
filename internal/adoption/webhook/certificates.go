package webhook

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	admissionclient "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/wattpack/wattpack/internal/adoption"
	"github.com/wattpack/wattpack/pkg/apis"
)

const (
	// serverName is what the API server expects of a webhook behind our Service.
	serverName = adoption.WebhookName + "." + apis.Namespace + ".svc"

	lifetime = 365 * 24 * time.Hour
	// renewal is how long before its end a certificate is replaced.
	renewal = 90 * 24 * time.Hour
	// backdating allows for an API server whose clock is behind.
	backdating = 24 * time.Hour

	// bundleSize bounds caBundle, which each start of a replica adds to. The oldest entries go first,
	// and a replica that is still running puts its own back.
	bundleSize   = 10
	syncInterval = 5 * time.Second
)

// Certificates keeps one replica trusted by the API server. Each replica signs a certificate of its own
// and adds it to the webhook's caBundle. Its key never leaves memory, so there is no Secret to read
// or to agree on, and the entry of a replica that has ended is of no use to anyone.
type Certificates struct {
	Webhooks admissionclient.MutatingWebhookConfigurationInterface
	Clock    clock.WithTicker

	serving atomic.Pointer[tls.Certificate]
	// newest differs from serving during a renewal.
	newest *tls.Certificate
	tried  atomic.Bool
}

// Run publishes and renews the certificate until ctx ends.
func (c *Certificates) Run(ctx context.Context) {
	ticker := c.Clock.NewTicker(syncInterval)
	defer ticker.Stop()
	var reported string
	for {
		err := retry.RetryOnConflict(retry.DefaultRetry, func() error { return c.sync(ctx) })
		c.tried.Store(true)
		switch {
		case err == nil:
			reported = ""
		case err.Error() != reported && ctx.Err() == nil:
			reported = err.Error()
			klog.ErrorS(err, "Cannot publish the webhook's certificate, so pods may not be adopted")
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C():
		}
	}
}

// Ready is a readiness check that keeps calls away until the certificate has been offered. It passes
// even if that failed, since the controller has other work to do.
func (c *Certificates) Ready(*http.Request) error {
	if !c.tried.Load() {
		return errors.New("the certificate has not been published")
	}
	return nil
}

func (c *Certificates) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if serving := c.serving.Load(); serving != nil {
		return serving, nil
	}
	return nil, errors.New("there is no certificate yet")
}

func (c *Certificates) sync(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, syncInterval)
	defer cancel()
	if err := c.renewIfDue(); err != nil {
		return err
	}
	configuration, err := c.Webhooks.Get(ctx, adoption.WebhookName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	published := true
	for i := range configuration.Webhooks {
		client := &configuration.Webhooks[i].ClientConfig
		bundle, err := including(client.CABundle, c.serving.Load().Leaf, c.newest.Leaf)
		if err != nil {
			return err
		}
		published = published && bytes.Equal(bundle, client.CABundle)
		client.CABundle = bundle
	}
	if published {
		// Not before the round after its publication, by when every API server has seen it.
		c.serving.Store(c.newest)
		return nil
	}
	_, err = c.Webhooks.Update(ctx, configuration, metav1.UpdateOptions{})
	return err
}

// renewIfDue issues a certificate if there is none, or the newest is near its end. It also replaces one from the
// future, which is left when a machine's clock is set back.
func (c *Certificates) renewIfDue() error {
	now := c.Clock.Now()
	if c.newest != nil && now.After(c.newest.Leaf.NotBefore) && now.Before(c.newest.Leaf.NotAfter.Add(-renewal)) {
		return nil
	}
	issued, err := issue(now)
	if err != nil {
		return err
	}
	c.newest = issued
	c.serving.CompareAndSwap(nil, issued)
	return nil
}

// issue returns a self-signed certificate. It is no authority, so trusting it vouches for nothing else.
func issue(now time.Time) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: serverName},
		DNSNames:    []string{serverName},
		NotBefore:   now.Add(-backdating),
		NotAfter:    now.Add(lifetime),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(signed)
	return &tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key, Leaf: leaf}, err
}

// including returns a bundle that holds our certificates, and as many of the others as there is room for.
func including(bundle []byte, ours ...*x509.Certificate) ([]byte, error) {
	trusted, _ := cert.ParseCertsPEM(bundle) // an empty or damaged bundle is begun again
	ours = slices.Compact(ours)
	missing := func(c *x509.Certificate) bool { return !slices.ContainsFunc(trusted, c.Equal) }
	if !slices.ContainsFunc(ours, missing) {
		return bundle, nil
	}
	trusted = slices.DeleteFunc(trusted, func(c *x509.Certificate) bool { return slices.ContainsFunc(ours, c.Equal) })
	trusted = append(trusted, ours...)
	return cert.EncodeCertificates(trusted[max(0, len(trusted)-bundleSize):]...)
}
