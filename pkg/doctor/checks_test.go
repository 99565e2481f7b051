package doctor

import (
	"errors"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/wattpack/wattpack/pkg/live"
)

func TestAnImageIsMissingOnlyFromAWholeList(t *testing.T) {
	const image = "localhost/wattpack:v1"
	for want, listed := range map[string][]v1.ContainerImage{
		"is on every node":    {{Names: []string{image}}},
		"is not on":           make([]v1.ContainerImage, listedImages-1),
		"cannot tell whether": make([]v1.ContainerImage, listedImages),
		"cannot tell":         nil,
	} {
		got := checkImage(image, []*v1.Node{{Status: v1.NodeStatus{Images: listed}}})
		if len(got) != 1 || !strings.Contains(got[0].Message, want) {
			t.Errorf("%d images: got %+v, want %q", len(listed), got, want)
		}
	}
}

func TestPrometheusFailsOnlyWhenItIsKnownToBeBroken(t *testing.T) {
	shipped := live.ShippedFiles().Wattpack
	absent := apierrors.NewNotFound(v1.Resource("services"), "prom")
	for name, c := range map[string]struct {
		poll live.Poll
		want Result
	}{
		"answers":        {live.Poll{URL: "u"}, OK},
		"none":           {live.Poll{}, Warning},
		"default absent": {live.Poll{URL: prometheusOf(shipped).URL, Unreachable: absent}, Warning},
		"chosen absent":  {live.Poll{URL: "u", Unreachable: absent}, Failure},
		"may not ask":    {live.Poll{URL: "u", Unreachable: apierrors.NewForbidden(v1.Resource("services"), "prom", errors.New("no"))}, Warning},
		"query fails":    {live.Poll{URL: "u", Faults: []string{"watts: bad_data"}}, Failure},
	} {
		if got := checkPrometheus(c.poll, shipped); got.Result != c.want || (got.Fix == "") != (c.want == OK) {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}

func TestRightsComeFromTheShippedRoles(t *testing.T) {
	shipped, err := readShipped()
	if err != nil {
		t.Fatal(err)
	}
	rights := shippedRights(shipped, schedulerName)
	for _, want := range []right{
		{Verb: "create", Resource: "pods", Subresource: "binding"},
		{Namespace: "wattpack-system", Verb: "update", Group: "coordination.k8s.io", Resource: "leases", Name: schedulerName},
	} {
		if !slices.Contains(rights, want) {
			t.Errorf("%+v is missing", want)
		}
	}
}

func TestAuthorizationBeingOffIsAWarning(t *testing.T) {
	client := fake.NewSimpleClientset()
	client.PrependReactor("create", "subjectaccessreviews", func(clienttesting.Action) (bool, runtime.Object, error) {
		return true, &authorizationv1.SubjectAccessReview{Status: authorizationv1.SubjectAccessReviewStatus{Allowed: true}}, nil
	})
	if got := checkRights(t.Context(), client, &install{}); len(got) != 1 || got[0].Result != Warning || !strings.Contains(got[0].Fix, "enable rbac") {
		t.Errorf("got %+v", got)
	}
}
