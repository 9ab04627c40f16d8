// Every way in which a provider, or a proxy in front of it, can fail a call, and whose fault that is.

const soon = { 'retry-after-ms': '1' }
const refusal = (status, body, headers = {}) => ({ status, body, headers: { ...soon, ...headers } })
const error = (type, message = type) => ({ error: { type, message } })
const page = (status) => refusal(status, `<html><body><h1>${status}</h1>nginx</body></html>`)

/** No agent can bring these on. Each has the step, and what the message must name. */
export const NOT_THE_AGENTS = {
  'a redirect to a login page': [
    refusal(302, '', { location: '/login?secret=1' }),
    'a redirect to /login',
  ],
  'a proxy that wants a login': [refusal(407, 'Proxy Authentication Required'), '407'],
  'a page with a 400': [page(400), '400: 400 nginx'],
  'a page with a 413': [page(413), '413'],
  'a page with a 502': [page(502), '502'],
  'a page with a 200': [refusal(200, '<html>Sign in</html>'), 'before it was complete'],
  'a document that is no reply': [refusal(200, { login: 'needed' }), 'before it was complete'],
  'a spent budget': [refusal(400, error('budget_exceeded')), 'budget_exceeded'],
  'an expired key': [refusal(400, error('expired_key')), 'expired_key'],
  'a refused key': [refusal(401, error('authentication_error')), '401'],
  'a blocked region': [refusal(451, error('blocked')), '451'],
  'a rate limit': [refusal(429, error('rate_limit_error')), '429'],
  'an overload': [refusal(529, error('overloaded_error')), '529'],
  'a broken stream': [{ text: 'Hel', cut: 'sever' }, 'failed'],
}

/** These are the provider's only once the same call has worked. Before that they are a mistake. */
export const GONE = {
  'a model that is withdrawn': [
    refusal(404, error('not_found_error', 'No such model')),
    'No such model',
  ],
}

/** An agent can bring these on. Each has the step, the ending and the disturbances. */
export const THE_AGENTS = {
  'a full context': [
    refusal(400, error('invalid_request_error', 'prompt is too long')),
    'max_tokens',
    [],
  ],
  'a request that is too large': [refusal(413, error('request_too_large')), 'max_tokens', []],
  'a refused prompt': [refusal(400, error('content_policy_violation')), 'agent_error', []],
  'any other rejection': [
    refusal(400, error('invalid_request_error')),
    'agent_error',
    ['request_rejected'],
  ],
}
