const INSTALLED = /(^|\/)(node_modules|site-packages|\.git)(\/|$)/

/** Whether a path is a package manager's or git's, so that no name in it is the project's own. */
export const isInstalled = (path: string) => INSTALLED.test(path)
