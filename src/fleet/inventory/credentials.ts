const CREDENTIAL_NAME =
  /(token|password|passwd|passphrase|pwd|secret|credentials?|kubeconfig|certificate|(api|access|private|client|secret|ssh)key(id)?)(data|b64|base64)?$|^(config|key|auth|authorization|cert|pass)$/;
/** A URL with a user or a query, a PEM block, a JSON Web Token, and an HTTP credential. */
const CREDENTIAL_VALUE = /:\/\/\S{0,2048}[@?]|-----BEGIN |\beyJ[\w-]{8,2048}\.[\w-]{8}|^(Bearer|Basic) \S{16}/;

export function namesCredential(name: string): boolean {
  return CREDENTIAL_NAME.test(name.toLowerCase().replace(/[^a-z0-9]/g, ''));
}

export function isCredential(value: string): boolean {
  return CREDENTIAL_VALUE.test(value);
}
