# Written by fanfold build. Do not edit.
apiVersion: fanfold.dev/v1
kind: Output
clusters:
- dev-1
- eu-1
- eu-2
- staging-1
- us-1
- us-2
format: 2
policies:
- platform
- reports
- storefront
rollouts:
- log-shipper
