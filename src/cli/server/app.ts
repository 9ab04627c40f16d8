import { timingSafeEqual } from 'node:crypto'
import { type Context, Hono } from 'hono'
import { bodyLimit } from 'hono/body-limit'
import { secureHeaders } from 'hono/secure-headers'
import { messageOf, SetupError, UnknownName } from '../../base/errors.ts'
import { hashBytes } from '../../base/hash.ts'
import { openApi } from './openapi.ts'
import { ROUTES, type ServedProject } from './routes.ts'

const MAX_BODY_BYTES = 64 * 1024
const LOOPBACK = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i

const refuse = (context: Context, status: 400 | 401 | 403 | 404 | 413 | 500, error: string) =>
  context.json({ error }, status)

export function appFor(project: ServedProject, token: string): Hono {
  const digest = (text: string) => Buffer.from(hashBytes(text))
  const app = new Hono()
  app.use(secureHeaders({ strictTransportSecurity: false }))
  app.use(async (context, next) => {
    const { host = '', origin, authorization = '' } = context.req.header()
    // A page elsewhere can point a name of its own at this machine, or post to it from afar.
    if (!LOOPBACK.test(host))
      return refuse(context, 403, 'The Host header must be localhost or 127.0.0.1.')
    if (origin && origin !== `http://${host}`)
      return refuse(context, 403, 'Requests from other origins are refused.')
    // A browser can add no header to a link, or to an event source.
    const inQuery = context.req.method === 'GET' ? context.req.query('token') : undefined
    const given = /^Bearer (.+)/i.exec(authorization)?.[1] ?? inQuery ?? ''
    if (!timingSafeEqual(digest(given), digest(token))) {
      context.header('www-authenticate', 'Bearer')
      return refuse(
        context,
        401,
        'Send the token that trials serve printed, as "Authorization: Bearer <token>".',
      )
    }
    await next()
    context.header('cache-control', 'no-store')
  })
  app.use(
    bodyLimit({
      maxSize: MAX_BODY_BYTES,
      onError: (context) => refuse(context, 413, 'The body is over 64 KiB.'),
    }),
  )
  for (const { method, path, handle } of ROUTES)
    app[method](path, (context) => handle(context, project))
  app.get('/openapi.json', (context) => context.json(openApi(ROUTES)))
  app.notFound((context) =>
    refuse(context, 404, 'There is no such route. /openapi.json lists them.'),
  )
  app.onError((error, context) =>
    refuse(
      context,
      error instanceof UnknownName ? 404 : error instanceof SetupError ? 400 : 500,
      messageOf(error),
    ),
  )
  return app
}
