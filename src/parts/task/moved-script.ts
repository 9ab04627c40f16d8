/** A JavaScript test that was written for the workspace's root, as it must read from `hidden/`. */
export function movedToHidden(source: string): string {
  return source
    .replace(/(\b(?:from|import|require|mock|importActual)\s*\(?\s*['"`])\.(?=\/|['"`])/g, '$1..')
    .replace(/(new URL\(\s*['"`])\.\//g, '$1../')
    .replace(/(?<!(?:const|let|var)\s+)\b(__dirname|import\.meta\.dirname)\b/g, 'process.cwd()')
}
