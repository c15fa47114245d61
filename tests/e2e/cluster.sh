#!/bin/sh
# A Kubernetes control plane with no nodes, in this folder. Start it in a network namespace and a
# process namespace of its own, so that its fixed ports are free and all of it ends together.
set -e
ip link set lo up
openssl ecparam -name prime256v1 -genkey -noout -out accounts.key
echo 'test,admin,1,system:masters' >tokens.csv
cat >kubeconfig <<END
{"apiVersion": "v1", "kind": "Config", "current-context": "test",
 "clusters": [{"name": "test", "cluster": {"server": "https://127.0.0.1:6443",
                                           "certificate-authority": "certs/apiserver.crt"}}],
 "users": [{"name": "test", "user": {"token": "test"}}],
 "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}]}
END

etcd --data-dir etcd --unsafe-no-fsync --listen-peer-urls http://127.0.0.1:2380 \
    --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 &
kube-apiserver --etcd-servers http://127.0.0.1:2379 --bind-address 127.0.0.1 \
    --advertise-address 127.0.0.1 --endpoint-reconciler-type none --cert-dir certs \
    --token-auth-file tokens.csv --service-cluster-ip-range 10.0.0.0/24 \
    --service-account-key-file accounts.key --service-account-signing-key-file accounts.key \
    --service-account-issuer https://127.0.0.1 &
until [ -e certs/apiserver.crt ] && kubectl --kubeconfig kubeconfig get --raw /readyz >&2; do
    sleep 0.5
done
touch ready
kube-controller-manager --kubeconfig kubeconfig --leader-elect=false --secure-port 0 \
    --controllers statefulset-controller,serviceaccount-controller
