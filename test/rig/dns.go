package rig

import (
	"context"
	"net"
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/informers"
	listers "k8s.io/client-go/listers/core/v1"
)

// serveDNS stands in for CoreDNS, with A records for SERVICE.NAMESPACE.svc.cluster.local alone.
// It answers from a cache, so names outlast a restart of the API server.
func (r *Rig) serveDNS(context.Context) error {
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.ParseIP(BridgeAddress), Port: 53})
	if err != nil {
		return err
	}
	factory := informers.NewSharedInformerFactory(r.Cluster.Client, 0)
	services := factory.Core().V1().Services().Lister()
	factory.Start(wait.NeverStop)
	go func() {
		packet := make([]byte, 1500)
		for {
			size, client, err := conn.ReadFrom(packet)
			if err != nil {
				return
			}
			var query dnsmessage.Message
			if query.Unpack(packet[:size]) != nil || len(query.Questions) != 1 {
				continue
			}
			if reply, err := answer(query.ID, query.Questions[0], services).Pack(); err == nil {
				_, _ = conn.WriteTo(reply, client) // The client asks again.
			}
		}
	}()
	return nil
}

func answer(id uint16, question dnsmessage.Question, services listers.ServiceLister) *dnsmessage.Message {
	reply := &dnsmessage.Message{
		Header:    dnsmessage.Header{ID: id, Response: true, Authoritative: true, RecursionAvailable: true},
		Questions: []dnsmessage.Question{question},
	}
	address, found := clusterIP(question.Name.String(), services)
	if !found {
		reply.RCode = dnsmessage.RCodeNameError
	} else if question.Type == dnsmessage.TypeA {
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: 5},
			Body:   &dnsmessage.AResource{A: address.As4()},
		}}
	}
	return reply
}

func clusterIP(host string, services listers.ServiceLister) (netip.Addr, bool) {
	host, inCluster := strings.CutSuffix(strings.ToLower(host), ".svc.cluster.local.")
	name, namespace, _ := strings.Cut(host, ".")
	service, err := services.Services(namespace).Get(name)
	if !inCluster || err != nil {
		return netip.Addr{}, false
	}
	address, err := netip.ParseAddr(service.Spec.ClusterIP)
	return address, err == nil && address.Is4()
}
