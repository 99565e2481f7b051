package doctor

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/objects"
)

// A right is one verb on one resource.
type right = authorizationv1.ResourceAttributes

func checkRights(ctx context.Context, client kubernetes.Interface, in *install) (findings []Finding) {
	// No role grants a stranger a verb that does not exist, so only an open server allows it.
	open, err := allowed(ctx, client, "wattpack-doctor-stranger", right{Verb: "wattpack-doctor", Resource: "nodes"})
	if err != nil {
		return []Finding{unchecked("Wattpack's rights", err)}
	}
	if open {
		return []Finding{warning("authorization is off: every pod may do anything in the cluster",
			"run 'microk8s enable rbac', or start the API server with --authorization-mode=Node,RBAC")}
	}
	for _, p := range in.programs {
		if p.installed() {
			account := cmp.Or(p.deployment.Spec.Template.Spec.ServiceAccountName, "default")
			findings = append(findings, checkAccount(ctx, client, account, shippedRights(in.shipped, p.name)))
		}
	}
	return findings
}

func checkAccount(ctx context.Context, client kubernetes.Interface, account string, rights []right) Finding {
	const workers = 8
	has := make([]bool, len(rights))
	errs := make([]error, len(rights))
	workqueue.ParallelizeUntil(ctx, workers, len(rights), func(i int) { has[i], errs[i] = allowed(ctx, client, account, rights[i]) })
	if err := cmp.Or(append(errs, ctx.Err())...); err != nil {
		return unchecked("the rights of "+account, err)
	}
	verbs := map[string][]string{}
	for i, r := range rights {
		if !has[i] {
			resource := strings.Trim(strings.Trim(r.Resource+"."+r.Group, ".")+"/"+r.Subresource, "/")
			verbs[resource] = append(verbs[resource], r.Verb)
		}
	}
	if len(verbs) == 0 {
		return okf("%s has the %d rights that it needs", account, len(rights))
	}
	var missing []string
	for _, resource := range slices.Sorted(maps.Keys(verbs)) {
		missing = append(missing, strings.Join(verbs[resource], ", ")+" "+resource)
	}
	return failure("ServiceAccount "+account+" lacks rights that it needs", applyBase, missing...)
}

func allowed(ctx context.Context, client kubernetes.Interface, account string, r right) (bool, error) {
	review, err := client.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{
			User:               serviceaccount.MakeUsername(apis.Namespace, account),
			Groups:             append(serviceaccount.MakeGroupNames(apis.Namespace), user.AllAuthenticated),
			ResourceAttributes: &r,
		},
	}, metav1.CreateOptions{})
	return err == nil && review.Status.Allowed, err
}

// shippedRights returns all that the shipped roles grant a ServiceAccount.
func shippedRights(shipped *objects.Set, account string) (rights []right) {
	grant := func(namespace string, subjects []rbacv1.Subject, role rbacv1.RoleRef) {
		if slices.ContainsFunc(subjects, func(s rbacv1.Subject) bool { return s.Name == account }) {
			rights = append(rights, rightsIn(namespace, rulesOf(shipped, namespace, role))...)
		}
	}
	for _, b := range objects.OfType[*rbacv1.ClusterRoleBinding](shipped) {
		grant(metav1.NamespaceAll, b.Subjects, b.RoleRef)
	}
	for _, b := range objects.OfType[*rbacv1.RoleBinding](shipped) {
		grant(b.Namespace, b.Subjects, b.RoleRef)
	}
	return rights
}

func rulesOf(shipped *objects.Set, namespace string, ref rbacv1.RoleRef) []rbacv1.PolicyRule {
	for _, role := range objects.OfType[*rbacv1.ClusterRole](shipped) {
		if role.Kind == ref.Kind && role.Name == ref.Name {
			return role.Rules
		}
	}
	for _, role := range objects.OfType[*rbacv1.Role](shipped) {
		if role.Kind == ref.Kind && role.Name == ref.Name && role.Namespace == namespace {
			return role.Rules
		}
	}
	return nil
}

func rightsIn(namespace string, rules []rbacv1.PolicyRule) (rights []right) {
	for _, rule := range rules {
		rule.NonResourceURLs = nil
		for _, one := range validation.BreakdownRule(rule) {
			r := right{Namespace: namespace, Verb: one.Verbs[0], Group: one.APIGroups[0], Name: cmp.Or(one.ResourceNames...)}
			r.Resource, r.Subresource, _ = strings.Cut(one.Resources[0], "/")
			rights = append(rights, r)
		}
	}
	return rights
}
