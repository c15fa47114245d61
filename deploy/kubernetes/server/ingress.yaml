apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: server
  # For ingress-nginx, whose own limit on bodies is 1 MB. Give any other controller the like.
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: "0"
    nginx.ingress.kubernetes.io/proxy-request-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
spec:
  tls:
    - hosts: [bench.example.com]
      secretName: tls
  rules:
    - host: bench.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: server
                port: {name: http}
