/** Cases that need JMS 2.0. Leave this package out for a provider that has only JMS 1.1. */
package karere.interop.jms2;
